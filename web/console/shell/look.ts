import { type CSSVariablesResolver, createTheme } from "@mantine/core";

export const look = createTheme({
  primaryShade: { light: 8, dark: 8 },
  defaultRadius: 6,
  respectReducedMotion: true,
  cursorType: "pointer",
  fontFamily: 'Inter, system-ui, "Segoe UI", Roboto, "PingFang SC", "Microsoft YaHei", "Noto Sans CJK SC", sans-serif',
  headings: {
    fontWeight: "600",
    sizes: { h1: { fontSize: "1.4rem" }, h2: { fontSize: "0.95rem" }, h3: { fontSize: "0.85rem" } },
  },
  colors: {
    dark: [
      "#dbe2ec",
      "#bcc6d4",
      "#95a2b5",
      "#6c798d",
      "#323c4c",
      "#283140",
      "#1f2733",
      "#171e28",
      "#10151d",
      "#0b0f15",
    ],
  },
});

/** The library's tints are heavy in the dark, and its text on yellow or orange is too pale in the light. */
export const tints: CSSVariablesResolver = ({ colors }) => {
  const light: Record<string, string> = {};
  const dark: Record<string, string> = {};
  for (const [hue, shades] of Object.entries(colors)) {
    const tint = `--mantine-color-${hue}-light`;
    light[`${tint}-color`] = `color-mix(in srgb, ${shades[9]} 78%, black)`;
    dark[tint] = `color-mix(in srgb, ${shades[6]} 18%, transparent)`;
    dark[`${tint}-color`] = shades[3];
  }
  return { variables: {}, light, dark };
};
