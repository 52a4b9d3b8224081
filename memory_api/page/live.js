// Stored text only ever becomes a text node. The content policy forbids writing HTML.
const SLOW_MS = 4000, GIVE_UP_MS = 35000, POLL_MS = 1000;
const ORIGINS = { said: "you said this", agent: "added by you or the assistant", operator: "set by staff" };
const $ = (query) => document.querySelector(query);
let token = "", me, actor = null;

function el(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter(Boolean));
  return node;
}

function say(text, ...more) {
  $("#status").className = "banner";
  $("#status").replaceChildren(...(text ? [text, ...more] : []));
}

async function call(path, body, whose = actor) {
  const url = new URL(`v1/${path}`, location.href);
  if (whose) url.searchParams.set("actor", whose);
  const slow = setTimeout(() => say("This is slow. You can wait, or come back later: nothing is lost."), SLOW_MS);
  const reply = await fetch(url, {
    method: body ? "POST" : "GET",
    headers: { Authorization: `Bearer ${token}`, "Content-Type": "application/json" },
    body: body && JSON.stringify(body),
    signal: AbortSignal.timeout(GIVE_UP_MS),
  }).catch(() => { throw new Error("The service did not answer. Check your connection."); }).finally(() => clearTimeout(slow));
  const answer = await reply.json().catch(() => ({}));
  if (reply.ok) return answer;
  const cause = reply.status === 429 ? "there are too many requests just now" : answer.detail ?? `error ${reply.status}`;
  throw Object.assign(new Error(`That did not work: ${cause}.`), { status: reply.status });
}

async function all(path, whose = actor) {
  const items = [];
  for (let cursor = 0; cursor !== null;) {
    const page = await call(`${path}?limit=1000&cursor=${cursor}`, null, whose);
    items.push(...page.items);
    cursor = page.next;
  }
  return items;
}

// Every action runs in this, so that each failure says what to do.
function guarded(action) {
  return async function attempt(event) {
    event?.preventDefault();
    try {
      await action();
    } catch (error) {
      if (error.status === 401) {
        $("main").hidden = $("#staff").hidden = true;
        say("Your sign-in has expired. Open this page again from the application.");
      } else say(`${error.message} `, el("button", { onclick: attempt }, "Try again"));
      $("#status").classList.add("failed");
    }
  };
}

function ask(question, detail, yes, answer = null) {
  const dialog = $("dialog");
  $("#question").textContent = question;
  $("#detail").textContent = detail;
  $("#yes").textContent = yes;
  Object.assign($("#answer"), { hidden: answer === null, required: answer !== null, value: answer ?? "" });
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => resolve(dialog.returnValue && (answer === null || $("#answer").value.trim()));
  });
}

async function change(path, body, card) {
  const whose = actor, erases = path === "erasures";
  let state = await call(path, erases ? body : { ...body, wait: 0 });
  card?.querySelectorAll("button").forEach((button) => { button.disabled = true; });
  card?.append(el("b", { className: "waiting" }, "Pending"));
  say(body.everything ? "Pending. This takes a few minutes, and goes on if you close the page." : "Pending…");
  for (let pause = POLL_MS; state.status === "pending"; pause = Math.min(pause * 1.3, 10 * POLL_MS)) {
    await new Promise((resolve) => setTimeout(resolve, pause));
    // The change is made already, so a busy service is only a reason to ask again.
    state = await call(`${erases ? "erasures" : "changes"}/${state.id}`, null, whose).catch((error) => {
      if (error.status < 429) throw error;
      return state;
    });
  }
  await load();
  if (state.status === "failed") throw new Error("The change was refused. Ask support to look at it.");
  say(state.receipt?.held ? "Sent. It takes effect once a member of staff approves it." : "Done.");
  $("#title").focus({ preventScroll: true });
}

const day = (time) => time.startsWith("1980-01-01") ? "Undated" : new Date(time).toLocaleDateString(undefined, { dateStyle: "long" });
const isStaff = () => ["staff", "operator"].includes(me.role);
const note = (text) => el("p", { className: "note" }, text);
const quote = (text) => text && el("blockquote", { dir: "auto" }, `“${text}”`);

function withButtons(card, about, actions) {
  const buttons = Object.entries(actions).filter(([, action]) => action)
    .map(([name, action]) => el("button", { onclick: guarded(action), ariaLabel: `${name}: ${about}` }, name));
  card.append(el("p", { className: "row" }, ...buttons));
  return card;
}

function memoryCard(memory) {
  const { key, scope, statement, pinned } = memory, where = Object.values(scope).flat().join(", ");
  const card = el("article", { className: memory.state },
    el("p", { className: "statement", dir: "auto" }, statement),
    el("p", {}, where && el("b", {}, `Only for ${where}`), " ", pinned && el("b", { className: "pinned" }, "Pinned"),
      " ", memory.until && el("b", {}, `Until ${day(memory.until)}`)),
    quote(memory.quote === statement ? "" : memory.quote),
    note(`${day(memory.time)} · ${ORIGINS[memory.origin]}${memory.by && ` (${memory.by})`}`));
  if (pinned && !isStaff()) return card.append(note("Only staff can change this.")) ?? card;
  const holds = memory.state === "current";
  return withButtons(card, statement, {
    Correct: holds && (async () => {
      const text = await ask("Correct this", `What should it be, in place of “${statement}”?`, "Save", memory.value);
      if (text) await change("remember", { text, key, scope, pin: pinned }, card);
    }),
    Pin: holds && isStaff() && !pinned && (() => change("remember", { text: memory.value, key, scope, pin: true }, card)),
    Delete: async () => {
      const detail = `“${statement}” goes, with its history and any other answer to the same question. This cannot be undone.`;
      if (await ask("Delete this memory?", detail, "Delete")) await change("erasures", { key }, card);
    },
  });
}

function reviewCard(item) {
  const rivals = item.status === "rival", words = item.ends ? `End of “${item.value || item.key}”` : item.value;
  const why = { rival: `It may have replaced “${item.against}”.`, conflict: `It goes against the pinned “${item.against}”.` };
  const card = el("article", {}, el("p", { className: "statement", dir: "auto" }, words),
    el("p", { dir: "auto" }, why[item.status] ?? "It is not in use yet."), quote(item.quote), note(day(item.time)));
  if (!(isStaff() || (rivals && item.origin !== "operator"))) return card.append(note("It waits for a member of staff.")) ?? card;
  const decide = (approve) => async () => {
    const project = approve && item.status === "no project" ? await ask("Which project?", words, "Save", "") : "";
    if (project || !approve || item.status !== "no project") await change(`review/${item.id}`, { approve, project }, card);
  };
  return withButtons(card, words, { [rivals ? "Keep only this" : "Approve"]: decide(true), [rivals ? "Keep both" : "Reject"]: decide(false) });
}

function fill(id, cards, empty) {
  $(id).hidden = !(cards.length || empty);
  $(`${id} .cards`).replaceChildren(...(cards.length || !empty ? cards : [note(empty)]));
}

async function load() {
  const whose = actor, [memories, review] = await Promise.all([all("memories"), all("review")]);
  if (whose !== actor) return; // staff have turned to someone else
  memories.sort((one, other) => other.pinned - one.pinned || other.time.localeCompare(one.time));
  const cards = (...states) => memories.filter((memory) => states.includes(memory.state)).map(memoryCard);
  fill("#current", cards("current", "relationship"), "Nothing is remembered yet. Tell the assistant something, or add it here.");
  fill("#past", cards("past"));
  fill("#review", review.map(reviewCard));
  $("#talk .cards").replaceChildren();
  $("#talk").hidden = !me.passages;
  $("#title").textContent = `What the assistant remembers about ${actor ?? "me"}`;
  $("main").hidden = false;
  say("");
}

async function find() {
  const { items, next } = await call(`people?limit=30&like=${encodeURIComponent($("#like").value)}`, null, null);
  const open = (name) => guarded(async () => { $("main").hidden = true; actor = name; await load(); });
  $("#people").replaceChildren(...items.map((name) => el("button", { onclick: open(name) }, name)));
  if (next || !items.length) $("#people").append(note(next ? "There are more. Type more of the name." : "Nobody matches. Try fewer letters."));
  say("");
}

$("#find").onsubmit = guarded(find);
$("#search").onsubmit = guarded(async () => {
  const { past } = await call("search", { query: $("#query").value, limit: 20 });
  const who = { user: actor ?? "you", assistant: "the assistant" };
  const cards = past.map((one) => el("article", {}, quote(one.text), note(`${day(one.at)} · ${who[one.speaker] ?? "no longer in use"}`)));
  fill("#talk", cards, "Nothing that was said matches. Try other words.");
  say("");
});
$("#add").onclick = guarded(async () => {
  const text = await ask("Add a memory", "What should the assistant remember?", "Save", "");
  if (text) await change("remember", { text });
});
$("#download").onclick = guarded(async () => {
  say("Collecting everything…");
  const href = URL.createObjectURL(new Blob((await all("export")).map((row) => `${JSON.stringify(row)}\n`)));
  el("a", { href, download: "memory.jsonl" }).click();
  say("Done. The file memory.jsonl is in your downloads.");
});
$("#erase").onclick = guarded(async () => {
  const detail = "Every memory and every conversation goes. This cannot be undone. Type ERASE to go on.";
  const typed = await ask(`Erase everything about ${actor ?? "me"}?`, detail, "Erase", "");
  if (typed && typed.toUpperCase() === "ERASE") await change("erasures", { everything: true });
  else if (typed) say("Nothing was erased. To erase everything, type ERASE.");
});

// The token comes after the #, which no server sees, and leaves the address bar at once.
const start = guarded(async () => {
  const given = new URLSearchParams(location.hash.slice(1)).get("token");
  if (given) sessionStorage.setItem("token", given);
  history.replaceState(null, "", location.pathname);
  [token, actor] = [sessionStorage.getItem("token"), null];
  $("main").hidden = true;
  if (!token) return say("Open this page from the application that you use the assistant in.");
  say("Loading…");
  me = await call("me");
  $("#staff").hidden = !isStaff();
  if (isStaff()) $("#title").textContent = "Whose memory?";
  await (isStaff() ? find() : load());
});
addEventListener("hashchange", start);
start();
