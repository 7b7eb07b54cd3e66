import { NativeSelect, SegmentedControl, TextInput } from "@mantine/core";
import { useDebouncedCallback } from "@mantine/hooks";
import { Search } from "lucide-react";
import { useState } from "react";
import { setFilters, useFilters } from "../shell/location";

/** Sets the filter `q` when typing pauses. `resets` names a filter that belongs to the search before. */
export function SearchFilter({ label, resets }: { label: string; resets?: string }) {
  const { q = "" } = useFilters();
  const [typed, setTyped] = useState<string>();
  const search = useDebouncedCallback((text: string) => {
    setFilters({ q: text, ...(resets && { [resets]: undefined }) });
    setTyped(undefined);
  }, 250);
  return (
    <TextInput
      type="search"
      name="q"
      w={240}
      size="xs"
      aria-label={label}
      placeholder={label}
      leftSection={<Search size={14} />}
      value={typed ?? q}
      onChange={({ target }) => {
        setTyped(target.value);
        search(target.value);
      }}
    />
  );
}

interface ChoiceProps {
  name: string;
  label: string;
  /** Values and their titles; the first is the usual one. */
  choices: [string, string][];
}

function useChoiceInput({ name, label, choices }: ChoiceProps) {
  const chosen = useFilters()[name];
  const [value] = choices.find(([value]) => value === chosen) ?? choices[0] ?? [];
  return { value, size: "xs", "aria-label": label, data: choices.map(([value, label]) => ({ value, label })) };
}

export function SwitchFilter(props: ChoiceProps) {
  return <SegmentedControl {...useChoiceInput(props)} onChange={(value) => setFilters({ [props.name]: value })} />;
}

export function SelectFilter(props: ChoiceProps) {
  return (
    <NativeSelect {...useChoiceInput(props)} onChange={(event) => setFilters({ [props.name]: event.target.value })} />
  );
}
