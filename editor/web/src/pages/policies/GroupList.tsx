import "./policies.css";
import { Fragment, type ReactNode } from "react";
import { Badge } from "../../ui/Notice";
import { type Group, priorityOf } from "./model";
import { budgetWords, delayWords, kindNames, matcherWords } from "./words";

interface GroupListProps {
  groups: Group[];
  /** What shows the group's name, and opens it. */
  title?: (group: Group, index: number) => ReactNode;
  tools?: (group: Group, index: number) => ReactNode;
  below?: (index: number) => ReactNode;
}

/** Groups in words, in the order in which they are tried. An index is a group's place in `groups`. */
export function GroupList({ groups, title = ({ name }) => name, tools, below }: GroupListProps) {
  const ordered = [...groups.entries()].sort(([, a], [, b]) => priorityOf(a) - priorityOf(b));
  return (
    <ol className="policy-groups" aria-label="Groups">
      {ordered.map(([index, group]) => (
        <li key={index}>
          <div className="row">
            <span className="policy-group-name clip">{title(group, index)}</span>
            {group.action === "Block" ? <Badge tone="bad">Block</Badge> : <Badge tone="good">Allow</Badge>}
            {group.enabled === false && <Badge>Off</Badge>}
            <span className="grow" />
            <span className="muted policy-priority">Priority {priorityOf(group)}</span>
            {tools?.(group, index)}
          </div>
          <GroupFacts {...group} />
          {below?.(index)}
        </li>
      ))}
    </ol>
  );
}

function GroupFacts({ appliesTo, matchers, action, budget, notes }: Group) {
  const words = matchers.map(matcherWords);
  return (
    <dl className="facts">
      <dt>When</dt>
      <dd>
        {appliesTo.map((kind) => kindNames[kind]).join(" or ")}:{" "}
        {[...words.entries()].map(([at, pieces]) => (
          <Fragment key={at}>
            {at > 0 && <span className="muted">or </span>}
            {[...pieces.entries()].map(
              ([place, piece]) => piece && <Fragment key={place}>{place % 2 ? <code>{piece}</code> : piece} </Fragment>,
            )}
          </Fragment>
        ))}
      </dd>
      <dt>Then</dt>
      <dd>{action === "Block" || !budget ? "No retry" : budgetWords(budget)}</dd>
      {action !== "Block" && budget && (
        <>
          <dt>Waits</dt>
          <dd>{delayWords(budget.delayStrategy)}</dd>
        </>
      )}
      {notes && (
        <>
          <dt>Notes</dt>
          <dd>{notes}</dd>
        </>
      )}
    </dl>
  );
}
