"""The rules: tuning on validation, metrics, intervals and the audit's shortcuts."""
