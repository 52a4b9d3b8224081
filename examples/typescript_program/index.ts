import * as pulumi from "@pulumi/pulumi";
import { AgentMemory } from "@agentcore-memory/agentcore-memory";

const config = new pulumi.Config();

const assistant = new AgentMemory("assistant", {
    messageTrigger: config.getNumber("messageTrigger") ?? 4,
    managedStrategies: ["SessionSummary", "ValidatedPreferences"],
    protectData: pulumi.getStack() === "prod",
    grants: {
        oneUser: { role: "assistant-task", access: ["write-events", "read-records"], actorTag: "actorId" },
    },
});

export const memory = assistant.outputs;
