// Checks what hmz shows while a CLI asks for approval.
import { setTimeout as sleep } from "node:timers/promises";
import { HOME } from "./cli.mjs";
import { Hmz } from "./hmz.mjs";

/** Returns once hmz shows that an agent waits, and throws if it does not. */
export async function expectWaiting() {
  const hmz = new Hmz(HOME);
  let state;
  for (let tries = 0; tries < 10 && state !== "waiting"; tries++) {
    await sleep(500);
    ({ state } = await hmz.status());
  }
  if (state !== "waiting") {
    throw new Error(`During an approval hmz shows ${state}, not waiting.`);
  }
}
