_target_: sentilab.config.embeddings.EmbeddingView
encoder: intfloat/e5-small-v2
revision: null
prompt: null
