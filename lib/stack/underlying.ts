import { CfnResource } from "aws-cdk-lib";
import type { IConstruct } from "constructs";
import { invariant } from "../core/errors.js";

/** The CloudFormation resource behind a construct, for what the construct does not offer. */
export function underlying(construct: IConstruct): CfnResource {
  if (CfnResource.isCfnResource(construct)) return construct;
  invariant(construct.node.defaultChild, `${construct.node.path} stands for no one resource`);
  return underlying(construct.node.defaultChild);
}
