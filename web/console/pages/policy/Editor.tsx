import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { yaml } from "@codemirror/lang-yaml";
import { syntaxHighlighting } from "@codemirror/language";
import { lintGutter, setDiagnostics } from "@codemirror/lint";
import { EditorState, Transaction } from "@codemirror/state";
import { EditorView, keymap, lineNumbers } from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";
import { Alert, Anchor, Text } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { useEffect, useEffectEvent, useRef } from "react";
import { may } from "../../api/roles";
import { t } from "../../language";
import { Failure } from "../../parts/states";
import { styleNonce } from "../../shell/nonce";
import { type Draft, edit } from "./draft";
import { useCheck } from "./source";

const lineOf = ({ state }: EditorView, number = 1) => state.doc.line(Math.min(Math.max(number, 1), state.doc.lines));

// Typing over coloured text makes Chromium copy its colour into a style attribute, which the
// Content-Security-Policy refuses. So the editor makes that change itself.
const typingOver = EditorView.domEventHandlers({
  beforeinput({ inputType, data }, view) {
    if (inputType !== "insertText" || !data || view.state.readOnly || view.state.selection.main.empty) return false;
    view.dispatch(view.state.replaceSelection(data), { userEvent: "input.type", scrollIntoView: true });
    return true;
  },
});

// Tab is left to the browser, so that the keyboard can leave the editor.
const extensions = () => [
  lineNumbers(),
  lintGutter(),
  history(),
  typingOver,
  keymap.of([...defaultKeymap, ...historyKeymap]),
  yaml(),
  syntaxHighlighting(classHighlighter),
  EditorView.lineWrapping,
  EditorView.cspNonce.of(styleNonce),
  EditorView.contentAttributes.of({ "aria-label": "YAML" }),
  EditorState.readOnly.of(!may("PUT /policy")),
];

export function Editor({ draft }: { draft: Draft }) {
  const box = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(undefined);
  const [settled] = useDebouncedValue(draft.text, 300);
  const { data: check, error } = useCheck(settled);
  const typed = useEffectEvent((text: string) => edit(draft.base, text));

  useEffect(() => {
    const listener = EditorView.updateListener.of(({ transactions, state }) => {
      if (transactions.some((one) => one.docChanged && !one.isUserEvent("draft"))) typed(state.doc.toString());
    });
    view.current = new EditorView({ parent: box.current ?? undefined, extensions: [extensions(), listener] });
    return () => view.current?.destroy();
  }, []);

  useEffect(() => {
    const shown = view.current?.state.doc;
    if (!shown || shown.toString() === draft.text) return;
    const changes = { from: 0, to: shown.length, insert: draft.text };
    view.current?.dispatch({ changes, userEvent: "draft", annotations: Transaction.addToHistory.of(false) });
  }, [draft.text]);

  useEffect(() => {
    const editor = view.current;
    if (!editor || !check) return;
    const marks = check.problems.map(({ line, message }) => {
      const { from, to } = lineOf(editor, line);
      return { from, to, message, severity: "error" as const };
    });
    editor.dispatch(setDiagnostics(editor.state, marks));
  }, [check]);

  function visit(line?: number) {
    view.current?.dispatch({ selection: { anchor: lineOf(view.current, line).to }, scrollIntoView: true });
    view.current?.focus();
  }

  return (
    <>
      <div ref={box} className="editor" />
      <div role="status">
        {error && <Failure error={error} />}
        {check?.valid && (
          <Text size="sm" c="dimmed">
            {t("The policy is valid.")} {check.warnings.join(" ")}
          </Text>
        )}
        {check && !check.valid && (
          <Alert color="red" title={t("The policy has problems")}>
            {check.problems.map(({ line, field, message }) => (
              <div key={`${line} ${field} ${message}`}>
                {line ? (
                  <Anchor component="button" inherit onClick={() => visit(line)}>
                    {t("Line {line}", { line })}
                  </Anchor>
                ) : null}{" "}
                <code>{field}</code> {message}
              </div>
            ))}
          </Alert>
        )}
      </div>
    </>
  );
}
