// Gives the terminal on the page a browser's habits.
"use strict";

// Only the page that redeemed the address's ticket has the key. Reloads and other tabs find it here.
if (document.body.dataset.key) localStorage.setItem("key", document.body.dataset.key);
history.replaceState(null, "", "/");

function sayWhenClosed(words) {
  document.getElementById("closed").textContent = words;
}

// The terminal's own script keeps its socket to itself.
let socket;
window.WebSocket = class extends WebSocket {
  constructor(address) {
    super(`${address}&key=${localStorage.getItem("key")}`);
    socket = this;
    this.addEventListener("open", () => sayWhenClosed("The connection is lost. Reload to go on."));
    this.addEventListener("message", ({ data }) => {
      const [kind, words] = typeof data === "string" ? JSON.parse(data) : [];
      if (kind === "title") document.title = words;
      if (kind === "farewell") sayWhenClosed(`${words} You can close this tab.`);
    });
  }
};

const SHIFT_ENTER = "\x1b[13;2u";
const SELECT_ALL = "\x1b[18~"; // F7, in a text box
const CTRL_C = "\x03";

function send(keys) {
  socket.send(JSON.stringify(["stdin", keys]));
}

// The terminal copies what was selected with Shift held; any other selection is the app's.
function copy() {
  let copied;
  addEventListener("copy", (event) => (copied = event), { capture: true, once: true });
  document.execCommand("copy");
  if (!copied?.defaultPrevented) send(CTRL_C);
}

function onKey(event) {
  const isShortcut = (event.ctrlKey || event.metaKey) && !event.altKey;
  const shortcut = isShortcut ? event.key.toLowerCase() : "";
  if (event.key === "Enter" && event.shiftKey && !event.isComposing) send(SHIFT_ENTER);
  else if (shortcut === "c") copy();
  else if (shortcut === "a") send(SELECT_ALL);
  else if (shortcut !== "v") return;
  event.stopPropagation();
  // Left alone, the browser pastes, and the terminal passes that on as a paste.
  if (shortcut !== "v") event.preventDefault();
}

// The terminal keeps every press with Shift for its own selection, so a click goes on with Alt.
let pressed;
function onClick(event) {
  const { clientX, clientY } = event;
  if (!event.shiftKey || Math.hypot(clientX - pressed.clientX, clientY - pressed.clientY) > 3) return;
  for (const [type, buttons] of [["mousedown", 1], ["mouseup", 0]]) {
    const again = { clientX, clientY, buttons, altKey: true, bubbles: true, view: window };
    event.target.dispatchEvent(new MouseEvent(type, again));
  }
}

addEventListener("keydown", onKey, true);
addEventListener("mousedown", (event) => (pressed = event), true);
addEventListener("click", onClick, true);

// The body's class changes when the screen is first drawn. From then on keys work without a click.
new MutationObserver(() => document.querySelector("textarea").focus()).observe(document.body, {
  attributeFilter: ["class"],
});
