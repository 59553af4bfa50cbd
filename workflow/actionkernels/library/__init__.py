"""Estimators in scikit-learn's conventions, over the code that the workflow runs."""
