// @ts-check
// Signing out, for a browser that has signed in with a cookie.

import { read, report, request } from "./live.js";

const path = "/page/cookie";

async function signOut() {
  await request(path, {}, { method: "DELETE" });
  sessionStorage.removeItem("secret");
  location.reload();
}

/**
 * Shows the button if there is a cookie to drop.
 * @param {HTMLButtonElement} button
 */
export async function offerSignOut(button) {
  button.onclick = () => signOut().catch((error) => report(path, error));
  const answer = await read(path, {}).catch(() => null); // The view itself reports a server that is down.
  button.hidden = !answer?.signed_in;
}
