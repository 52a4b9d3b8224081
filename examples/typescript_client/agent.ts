import createClient from "openapi-fetch";
import type { paths } from "./memory.js";

const memory = createClient<paths>({
    baseUrl: process.env.API_URL,
    headers: { Authorization: `Bearer ${process.env.TOKEN}` },
});
const session = crypto.randomUUID(), user = process.argv[2];

const recalled = await memory.POST("/v1/recall", { body: { session, query: user } });
if (!recalled.data) throw new Error(JSON.stringify(recalled.error));
console.log(recalled.data.block); // put it in your model's prompt

const stored = await memory.POST("/v1/turns", { body: { session, user, assistant: "Noted.", flush: true } });
if (!stored.data) throw new Error(JSON.stringify(stored.error));
