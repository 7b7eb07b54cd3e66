// Sends the digits that the visitor types, with a proof of work that is found meanwhile, and plays the recordings.

import { keepsCookies, provenTicket, showOnly, withAnswer } from "./site";

const DIGITS = 6;

const show: (message: "cookies" | "length" | "loading" | "silent" | "sending" | "none") => void = showOnly;
const form = document.querySelector("form") as HTMLFormElement;
const input = document.querySelector("input") as HTMLInputElement;
const player = document.querySelector("audio") as HTMLAudioElement;
const recordings = new Map<string, string>();

/** Fetched whole and once: a player that was given the URL would ask for ranges, and again to replay. */
async function recording(ticket: Promise<string>, language: string): Promise<string> {
  const known = recordings.get(language);
  if (known) return known;
  const reply = await fetch(withAnswer(`${await ticket}.${language}`));
  if (!reply.ok || reply.headers.get("Content-Type") !== "audio/wav") throw new Error("no recording");
  const url = URL.createObjectURL(await reply.blob());
  recordings.set(language, url);
  return url;
}

async function play(ticket: Promise<string>, language: string): Promise<void> {
  show("loading");
  player.src = await recording(ticket, language);
  player.hidden = false;
  show("none");
  input.focus();
  // A browser that will not start it by itself still shows the player's own button.
  await player.play().catch(() => {});
}

async function send(ticket: Promise<string>): Promise<void> {
  // A Chinese keyboard types full-width digits.
  const digits = input.value.normalize("NFKC").replace(/\D/g, "");
  input.setAttribute("aria-invalid", String(digits.length !== DIGITS));
  if (digits.length !== DIGITS) {
    input.focus();
    return show("length");
  }
  // A ticket has one try, so a second press would turn a right answer into a used one.
  form.onsubmit = (event) => event.preventDefault();
  show("sending");
  location.replace(withAnswer(`${await ticket}.${digits}`));
}

function main(): void {
  if (!keepsCookies()) {
    show("cookies");
    return;
  }
  // Or a reload would send the last answer again.
  history.replaceState(null, "", withAnswer());
  const ticket = provenTicket();
  form.hidden = false;
  form.onsubmit = (event) => {
    event.preventDefault();
    send(ticket);
  };
  for (const button of Array.from(form.querySelectorAll<HTMLButtonElement>("[value]"))) {
    button.onclick = () => play(ticket, button.value).catch(() => show("silent"));
  }
  (document.getElementById("another") as HTMLButtonElement).onclick = () => location.reload();
}

main();
