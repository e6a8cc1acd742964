import { Fragment } from "react";
import { Prose } from "../../form/notes";
import { Badge } from "../../ui/Notice";
import { type FlowNode, type NodeType, outputsOf, type Pin } from "../model";

export function NodeHelp({ node, type }: { node: FlowNode; type: NodeType }) {
  return (
    <section className="panel-part stack panel-help" aria-label="Help">
      <h3>About {type.title}</h3>
      {[type.summary, ...type.help.split("\n\n")].filter(Boolean).map((paragraph) => (
        <p key={paragraph}>
          <Prose text={paragraph} />
        </p>
      ))}
      <dl className="panel-pins">
        <Pins pins={type.inputs} otherwise="Takes the record." />
        <Pins pins={outputsOf(node, type)} otherwise="Passes the record on." />
      </dl>
    </section>
  );
}

function Pins({ pins, otherwise }: { pins: Pin[]; otherwise: string }) {
  return pins.map(({ name, help, failure }) => (
    <Fragment key={name}>
      <dt>
        <Badge tone={failure ? "bad" : "neutral"}>{name}</Badge>
      </dt>
      <dd>
        <Prose text={help ?? otherwise} />
      </dd>
    </Fragment>
  ));
}
