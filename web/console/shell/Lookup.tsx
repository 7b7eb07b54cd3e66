import { Kbd, TextInput } from "@mantine/core";
import { useHotkeys } from "@mantine/hooks";
import { Search } from "lucide-react";
import { useRef } from "react";
import { t } from "../language";
import { go, link } from "./location";

/** Asks "why?" from any page. */
export function Lookup() {
  const input = useRef<HTMLInputElement>(null);
  useHotkeys([["/", () => input.current?.focus(), { usePhysicalKeys: false }]]);
  const label = t("Look up an address, a reference or a key");
  return (
    <search>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          const q = input.current?.value.trim();
          if (q) go(link("why", { q }));
          event.currentTarget.reset();
        }}
      >
        <TextInput
          ref={input}
          name="lookup"
          aria-label={label}
          placeholder={label}
          autoComplete="off"
          enterKeyHint="search"
          leftSection={<Search size={15} />}
          rightSection={<Kbd size="xs">/</Kbd>}
        />
      </form>
    </search>
  );
}
