config:
  aws:region: us-east-1
  aws-native:region: us-east-1
