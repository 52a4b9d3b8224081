config:
  aws:region: eu-west-1
  aws-native:region: eu-west-1
  memory:modelId: eu.anthropic.claude-haiku-4-5-20251001-v1:0
  memory:managedStrategies: [SessionSummary, SemanticFacts]
  memory:protectData: false
  memory:extractor: on_call:extract
  memory:extractorRequirements: [python-dateutil]
  memory:extractorEnvironment:
    ROTA_NAME: support
