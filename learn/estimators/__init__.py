"""The reservoir estimators, in scikit-learn's style."""
