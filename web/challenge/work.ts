// Finds the proof that lua/tideweir/challenge/work.lua checks.

import { firstWord } from "./sha256";

const TRIES_PER_SLICE = 20_000;
const DIGITS = "0123456789abcdef";

/** Spells the low 16 bits of a number as four hexadecimal digits, packed into a word. */
function spell(n: number): number {
  let word = 0;
  for (let shift = 12; shift >= 0; shift -= 4) word = (word << 8) | DIGITS.charCodeAt((n >>> shift) & 15);
  return word;
}

/** Lets the page paint. Unlike a timer, a message is not slowed down in a background tab. */
function breathe(): Promise<unknown> {
  return new Promise((resolve) => {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = resolve;
    port2.postMessage(null);
  });
}

function search(words: Int32Array, from: number, bits: number): number[] {
  const found = [];
  for (let n = from; n < from + TRIES_PER_SLICE; n++) {
    words[10] = spell(n >>> 16);
    words[11] = spell(n);
    if (Math.clz32(firstWord(words)) >= bits) found.push(n);
  }
  return found;
}

/** The seed is 40 characters, so with a number's 8 digits the message is 12 words. */
export async function prove(seed: string, count: number, bits: number, report: (share: number) => void) {
  const words = new Int32Array(64);
  for (let i = 0; i < seed.length; i++) words[i >> 2] = ((words[i >> 2] as number) << 8) | seed.charCodeAt(i);
  words[12] = 1 << 31;
  words[15] = 12 * 32;

  const found: number[] = [];
  for (let from = 0; found.length < count; from += TRIES_PER_SLICE) {
    await breathe();
    found.push(...search(words, from, bits));
    report(found.length / count);
  }
  return found
    .slice(0, count)
    .map((n) => n.toString(16).padStart(8, "0"))
    .join("");
}
