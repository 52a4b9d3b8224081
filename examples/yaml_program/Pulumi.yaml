name: support-memory
description: Memory for a support agent, and the role that the agent runs under
runtime: yaml
packages:
  agentcore-memory: ../../package
resources:
  agent:
    type: aws:iam:Role
    properties:
      assumeRolePolicy:
        fn::toJSON:
          Version: "2012-10-17"
          Statement:
            - Effect: Allow
              Principal: {Service: ecs-tasks.amazonaws.com}
              Action: sts:AssumeRole
  support:
    type: agentcore-memory:index:AgentMemory
    properties:
      messageTrigger: 6
      managedStrategies: [SessionSummary, SemanticFacts]
      protectData: false
      grants:
        agent:
          role: ${agent.name}
          access: [write-events, read-events, read-records, write-statements]
outputs:
  memory: ${support.outputs}
