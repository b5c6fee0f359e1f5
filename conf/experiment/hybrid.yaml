title: The hybrid baseline
notes: >-
  One recipe for any dataset: linear models on the vectors of a frozen pretrained encoder, beside linear models over
  words, phrases, stems and character n-grams. Their weights and the decision rule are learned by cross-validation within
  the training rows. It needs no tuning. The encoder may have seen a public corpus's texts in pretraining.
overrides: []
grids:
  - name: hybrid
    overrides: [model=hybrid]
