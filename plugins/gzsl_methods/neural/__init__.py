"""What the networks share.

Importing torch takes seconds, so a module that methods import at their top imports it only inside
its functions.
"""
