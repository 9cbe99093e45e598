import { listen } from "./live.js";
import { keepPlace } from "./place.js";
import { offerSignOut } from "./signout.js";

// Each path has the script of its name. A run and a session are under their lists.
const name = location.pathname.slice(1) || "now";
const section = { run: "/runs", session: "/sessions" }[name] ?? location.pathname;
const main = document.querySelector("main");

document.querySelector(`nav a[href="${section}"]`).ariaCurrent = "page";
document.addEventListener("visibilitychange", listen);
listen();
keepPlace(main);
offerSignOut(document.getElementById("sign-out"));
const { start } = await import(`./${name}.js`);
start(main);
