import { useQuery } from "@tanstack/react-query";
import { api, body, type Schemas } from "../../api/client";

export type Template = Schemas["Template"];

function useTemplates(): Template[] {
  const { data } = useQuery({ queryKey: ["templates"], queryFn: () => body(api.GET("/api/templates")), staleTime: Infinity });
  return data?.items ?? [];
}

export function TemplateCards({ onChoose }: { onChoose: (template: Template) => void }) {
  const templates = useTemplates();
  if (templates.length === 0) return null;
  return (
    <section className="stack templates" aria-label="Templates">
      <h2>Or start from a template</h2>
      <div className="template-cards">
        {templates.map((template) => (
          <button key={template.id} type="button" className="card template two-lines" onClick={() => onChoose(template)}>
            <span className="flow-name">{template.name}</span>
            <span className="muted">{template.description}</span>
          </button>
        ))}
      </div>
    </section>
  );
}

/** No template stands for an empty flow. */
export function TemplateChoice({ chosen, onChoose }: { chosen?: Template; onChoose: (template: Template | undefined) => void }) {
  return (
    <fieldset className="template-choice">
      <legend className="field-label">Start from</legend>
      {[undefined, ...useTemplates()].map((template) => (
        <label key={template?.id ?? ""}>
          <input type="radio" name="template" checked={template?.id === chosen?.id} onChange={() => onChoose(template)} />
          <span className="two-lines">
            <span>{template?.name ?? "An empty canvas"}</span>
            {template && <span className="muted">{template.description}</span>}
          </span>
        </label>
      ))}
    </fieldset>
  );
}
