import { createTheme, MantineProvider } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { useEffect } from "react";
import { session } from "../api/client";
import { refreshSession } from "../api/session";
import { zone } from "../language/times";
import { Loaded } from "../parts/states";
import { Frame } from "./Frame";
import { Login } from "./Login";
import { styleNonce } from "./nonce";
import { language, theme } from "./preferences";

const look = createTheme({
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

/** Everything is drawn again from here when the language, the zone or the user changes. */
export function App() {
  const chosen = language.use();
  zone.use();
  const user = session.use();
  const reading = useQuery({ queryKey: ["session"], queryFn: refreshSession, refetchInterval: user ? 30_000 : false });
  useEffect(() => {
    document.documentElement.lang = chosen;
  }, [chosen]);
  return (
    <MantineProvider theme={look} forceColorScheme={theme.use()} getStyleNonce={() => styleNonce}>
      {user ? (
        <Frame user={user} />
      ) : (
        <main className="login">
          <Loaded query={reading}>{() => <Login />}</Loaded>
        </main>
      )}
    </MantineProvider>
  );
}
