export interface OwnerReference {
  readonly kind: string;
  readonly name: string;
}

/** `Deployment/ranker`: a pod's owner or, past a ReplicaSet or Job, that one's owner. A bare pod has none. */
export function owningWorkload(
  owner: OwnerReference | undefined,
  ownerOf: (owner: OwnerReference) => OwnerReference | undefined,
): string | undefined {
  const top = owner && (ownerOf(owner) ?? owner);
  return top && `${top.kind}/${top.name}`;
}
