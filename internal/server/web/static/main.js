import { listen } from "./live.js";

const views = { "/": "now", "/runs": "runs", "/run": "run", "/cost": "cost" };
const name = views[location.pathname];

document.querySelector(`nav a[href="${name === "run" ? "/runs" : location.pathname}"]`).ariaCurrent = "page";
document.addEventListener("visibilitychange", listen);
listen();
const { start } = await import(`./${name}.js`);
start(document.querySelector("main"));
