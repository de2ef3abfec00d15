"""Every claim about a fit, worked out from the function that the user gets.

A method proposes a `Candidate` and perhaps a `Certificate`. Nothing here knows how it found them.
"""
