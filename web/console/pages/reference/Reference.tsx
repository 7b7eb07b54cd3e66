import { Group } from "@mantine/core";
import { useState } from "react";
import { type Content, description, descriptionAddress, type Operation } from "../../api/description";
import { t } from "../../language";
import { Tag } from "../../parts/cells";
import { Download } from "../../parts/Download";
import { SearchFilter } from "../../parts/filters";
import { Page } from "../../parts/Page";
import { Panel } from "../../parts/Panel";
import { Snippet } from "../../parts/Snippet";
import { Empty } from "../../parts/states";
import { useFilters } from "../../shell/location";
import { Property, Shape } from "./Shape";

interface Endpoint extends Operation {
  method: string;
  path: string;
}

function curlLine({ method, path, parameters = [], requestBody }: Endpoint): string {
  const query = parameters.filter((one) => one.in === "query" && one.required).map(({ name }) => `${name}={${name}}`);
  const [type] = Object.keys(requestBody?.content ?? {});
  return [
    `curl -X ${method} '${location.origin}${path}${query.length ? `?${query.join("&")}` : ""}'`,
    '-H "Authorization: Bearer $TOKEN"',
    ...(type ? [`-H 'Content-Type: ${type}' --data-binary @body`] : []),
  ].join(" \\\n  ");
}

function Body({ title, content = {} }: Content & { title: string }) {
  return (
    <>
      <h4>
        {title} <code className="quiet">{Object.keys(content).join(", ")}</code>
      </h4>
      <Shape schema={Object.values(content)[0]?.schema ?? {}} />
    </>
  );
}

function Account({ endpoint }: { endpoint: Endpoint }) {
  const { parameters = [], requestBody, responses } = endpoint;
  return (
    <div>
      {endpoint.description && <p>{endpoint.description}</p>}
      <Group gap={4} mb="xs">
        {endpoint["x-roles"]?.map((role) => (
          <Tag key={role} value={role} />
        ))}
      </Group>
      <Snippet>{curlLine(endpoint)}</Snippet>
      {parameters.length > 0 && <h4>{t("Parameters")}</h4>}
      {parameters.map(({ name, in: where, required, schema }) => (
        <Property key={where + name} name={name} where={where} required={required} schema={schema} />
      ))}
      {requestBody && <Body title={t("Request")} {...requestBody} />}
      {Object.entries(responses).map(
        ([status, reply]) => status !== "default" && <Body key={status} title={`${t("Reply")} ${status}`} {...reply} />,
      )}
    </div>
  );
}

function Entry({ endpoint }: { endpoint: Endpoint }) {
  const [open, setOpen] = useState(false);
  return (
    <details className="endpoint" onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <Tag value={endpoint.method} />
        <code>{endpoint.path}</code>
        <span className="quiet">{endpoint.summary}</span>
      </summary>
      {open && <Account endpoint={endpoint} />}
    </details>
  );
}

export function Reference() {
  const { q = "" } = useFilters();
  const endpoints = Object.entries(description.use().paths)
    .flatMap(([path, item]) =>
      Object.entries(item).map(([method, operation]) => ({ ...operation, path, method: method.toUpperCase() })),
    )
    .filter(({ method, path, summary }) =>
      `${method} ${path} ${summary}`.toLowerCase().includes(q.trim().toLowerCase()),
    );
  const groupOf = ({ tags }: Endpoint) => tags?.[0] ?? "";
  return (
    <Page
      title={t("API reference")}
      about={t("The console uses nothing but these endpoints. Errors are RFC 9457 problems that name the field.")}
      actions={
        <>
          <SearchFilter label={t("Search")} />
          <Download href={descriptionAddress} name="openapi.json">
            OpenAPI
          </Download>
        </>
      }
    >
      {endpoints.length === 0 && <Empty>{t("Nothing matches.")}</Empty>}
      {[...new Set(endpoints.map(groupOf))].sort().map((group) => (
        <Panel key={group} title={group}>
          {endpoints.map(
            (endpoint) =>
              groupOf(endpoint) === group && <Entry key={endpoint.method + endpoint.path} endpoint={endpoint} />,
          )}
        </Panel>
      ))}
    </Page>
  );
}
