title: The strong baseline
notes: >-
  One recipe for any dataset: five linear models over word phrases, stems, the text's ending and character
  n-grams, weighted by cross-validation within the training rows. It needs no tuning.
overrides: []
grids:
  - name: strong
    overrides: [model=stack]
