"""The support-vector machines behind the SVM scorers and SynC."""
