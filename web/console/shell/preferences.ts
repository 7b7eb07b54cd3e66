import { stored } from "./stored";

function preference<T extends string>(name: string, choices: T[], usual: T) {
  const key = `tideweir.${name}`;
  const chosen = choices.find((choice) => choice === localStorage.getItem(key));
  return stored(chosen ?? usual, (value) => localStorage.setItem(key, value));
}

export const language = preference("language", ["en", "zh-CN"], navigator.language.startsWith("zh") ? "zh-CN" : "en");

const prefersDark = matchMedia("(prefers-color-scheme: dark)").matches;

export const theme = preference("theme", ["light", "dark"], prefersDark ? "dark" : "light");
