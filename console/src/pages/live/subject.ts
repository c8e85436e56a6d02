/** What the detail panel is about. It is kept in the address, as ?device=ID, so that it can be linked to. */
export interface Subject {
  kind: (typeof subjectKinds)[number];
  id: string;
}

export const subjectKinds = ["device", "fence", "plan", "aircraft"] as const;
