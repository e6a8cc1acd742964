import { LoaderCircle, type LucideIcon } from "lucide-react";
import { type ReactNode, useEffect } from "react";
import { Link } from "wouter";

export function useTitle(title: string): void {
  useEffect(() => {
    document.title = `${title} · Pinflow`;
  }, [title]);
}

interface PageProps {
  title: string;
  /** The pages above this one. */
  trail?: [title: string, address: string][];
  actions?: ReactNode;
  children: ReactNode;
}

export function Page({ title, trail, actions, children }: PageProps) {
  useTitle(title);
  return (
    <div className="page">
      <div className="page-head">
        {trail?.map(([above, address]) => (
          <Link key={address} to={address} className="page-above clip">
            {above}
          </Link>
        ))}
        <h1 className="grow clip">{title}</h1>
        {actions}
      </div>
      {children}
    </div>
  );
}

/** Its children say what to do next. */
export function Empty({ icon: Icon, title, children }: { icon: LucideIcon; title: string; children: ReactNode }) {
  return (
    <div className="empty">
      <Icon />
      <h2>{title}</h2>
      {children}
    </div>
  );
}

export function Loading() {
  return (
    <div className="empty" role="status" aria-label="Loading">
      <LoaderCircle className="spin" />
    </div>
  );
}
