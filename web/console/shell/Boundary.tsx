import { Component, type ReactNode } from "react";
import { t } from "../language";
import { Failure } from "../parts/states";

/** Keeps the menu working when a page fails, as when an upgrade has replaced the file that it needs. */
export class Boundary extends Component<{ children: ReactNode }, { error?: Error }> {
  override state: { error?: Error } = {};

  static getDerivedStateFromError(error: unknown) {
    return { error: new Error(String(error)) };
  }

  override render() {
    const { error } = this.state;
    if (!error) return this.props.children;
    return <Failure error={error} title={t("This could not be loaded")} retry={() => location.reload()} />;
  }
}
