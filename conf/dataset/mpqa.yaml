# 10,606 opinion phrases; 1 is positive (Wiebe et al. 2005).
_target_: sentilab.data.named.downloaded_file
args:
  file: mpqa/mpqa.all
  url: https://raw.githubusercontent.com/AcademiaSinicaNLPLab/sentiment_dataset/23c72429de5fb3d2f3da87bf2efb5559c15b78f7/data/mpqa.all
  checksum: sha256:661de8a069da4b9845fc8b9ae59cc97ffe554f3018fa6bf0e640e3d626a4eaf7
keep_empty: true  # three phrases are empty, and published figures count them
