import { MantineProvider } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { useEffect } from "react";
import { session } from "../api/client";
import { refreshSession } from "../api/session";
import { zone } from "../language/times";
import { Loaded } from "../parts/states";
import { Frame } from "./Frame";
import { Login } from "./Login";
import { look, tints } from "./look";
import { styleNonce } from "./nonce";
import { language, theme } from "./preferences";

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
    <MantineProvider
      theme={look}
      cssVariablesResolver={tints}
      forceColorScheme={theme.use()}
      getStyleNonce={() => styleNonce}
    >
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
