"""scikit-learn models as strategies, and their bias and variance."""
