import { listen } from "./live.js";
import { keepPlace } from "./place.js";
import { offerSignOut } from "./signout.js";
import { enrolled } from "./users.js";
import { identify } from "./viewer.js";

// Each path has the script of its name. A run and a session are under their lists.
const name = location.pathname.slice(1) || "now";
const section = { run: "/runs", session: "/sessions" }[name] ?? location.pathname;
const main = document.querySelector("main");

document.querySelector(`nav a[href="${section}"]`).ariaCurrent = "page";
document.addEventListener("visibilitychange", listen);
listen();
keepPlace(main);
offerSignOut(document.getElementById("sign-out"));
enrolled.then((names) => {
  document.querySelector('nav a[href="/team"]').hidden = names.length === 0;
});
const [{ start }] = await Promise.all([import(`./${name}.js`), identify()]);
start(main);
