title: The strong baseline
notes: >-
  One recipe for any dataset: linear models over words, phrases, stems, the text's ending and character n-grams. Their
  weights and the decision rule are learned by cross-validation within the training rows. It needs no tuning.
overrides: []
grids:
  - name: strong
    overrides: [model=strong]
