import { type ComponentType, useEffect, useState } from "react";
import { Loading } from "../../parts/states";

/** The editor is half of the console's code, and seldom needed. React's lazy() would show the fallback for 300 ms. */
export function FetchedPolicy() {
  const [View, setView] = useState<ComponentType>(() => Loading);
  useEffect(() => {
    import("./Policy").then(
      ({ Policy }) => setView(() => Policy),
      (error) =>
        setView(() => {
          throw error; // while rendering, so that the boundary shows it
        }),
    );
  }, []);
  return <View />;
}
