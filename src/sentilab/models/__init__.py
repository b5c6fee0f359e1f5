"""scikit-learn estimators that scikit-learn lacks, and the plain data that fitting them gives."""
