"""The default method: damped counts, EASE and customers' habits, weighed by tuning on held-out orders."""
