title: The strong recipe under Wang and Manning's protocol
notes: >-
  10-fold cross-validation with duplicates left where they fall, and IMDB's own split. The published figure is the
  best cell of Wang and Manning (2012) for each dataset. The recipe was developed on rt_s, mpqa, subj, rt_2k and
  IMDB's training half, among others, so the first four are development scores.
overrides: [model=strong, cv.test_size=0, cv.group_duplicates=false, metric=accuracy]
significant_gap: {rt_s: 0.8, mpqa: 0.8, subj: 0.8, rt_2k: 1.5, imdb: 0.4}
grids:
  - name: strong
    overrides: ["dataset=rt_s,mpqa,subj,rt_2k", cv.folds=10]
    published: {rt_s: 79.4, mpqa: 86.7, subj: 93.6, rt_2k: 89.45}
  - name: strong
    overrides: [dataset=imdb, cv=none]
    published: {imdb: 91.22}
