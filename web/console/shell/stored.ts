import { useSyncExternalStore } from "react";

/** A value that both components and plain functions read. */
export function stored<T>(initial: T, onChange?: (value: T) => void) {
  let value = initial;
  const listeners = new Set<() => void>();
  const subscribe = (listener: () => void) => {
    listeners.add(listener);
    return () => void listeners.delete(listener);
  };
  return {
    get: () => value,
    set(next: T) {
      value = next;
      onChange?.(next);
      for (const listener of listeners) listener();
    },
    use: function useStored() {
      return useSyncExternalStore(subscribe, () => value);
    },
  };
}
