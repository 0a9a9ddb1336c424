import { ACCOUNT } from "../../stack/synth.js";
import { type Answer, failure, json } from "./endpoint.js";
import { FakeDataExports } from "./fake-data-exports.js";
import { queryReply } from "./fake-sns.js";

const IAM_ONLY = [{ Principal: { DataLakePrincipalIdentifier: "IAM_ALLOWED_PRINCIPALS" }, Permissions: ["ALL"] }];

/** An account that is ready for a first deploy. Change a field to make it less so. */
export class FakeAccount {
  partition = "aws";
  id = ACCOUNT;
  parameters: object = { "/cdk-bootstrap/hnb659fds/version": "29" };
  lakeSettings: object = { CreateDatabaseDefaultPermissions: IAM_ONLY };
  /** Who may create a database. */
  creators: string[] = [];
  concurrency = 1000;
  activeTags = ["aws:eks:cluster-name", "Team"];
  readonly dataExports = new FakeDataExports();

  readonly services: Record<string, Answer> = {
    sts: ({ operation }) =>
      queryReply(operation, { Account: this.id, Arn: `arn:${this.partition}:iam::${this.id}:user/deployer` }),
    ssm: () => json({ Parameters: Object.entries(this.parameters).map(([Name, Value]) => ({ Name, Value })) }),
    lakeformation: ({ path }) =>
      path === "/GetDataLakeSettings"
        ? json({ DataLakeSettings: this.lakeSettings })
        : json({
            PrincipalResourcePermissions: this.creators.map((DataLakePrincipalIdentifier) => ({
              Principal: { DataLakePrincipalIdentifier },
              Permissions: ["CREATE_DATABASE"],
            })),
          }),
    lambda: () =>
      json({
        AccountLimit: { ConcurrentExecutions: this.concurrency, UnreservedConcurrentExecutions: this.concurrency },
      }),
    ce: ({ operation, input: { TimePeriod } }) => {
      if (operation === "ListCostAllocationTags") {
        return json({ CostAllocationTags: this.activeTags.map((TagKey) => ({ TagKey, Status: "Active" })) });
      }
      const Metrics = { NetAmortizedCost: { Amount: "1", Unit: "USD" } };
      return json({ ResultsByTime: [{ TimePeriod, Groups: [{ Keys: ["Requests-Tier1", "Usage"], Metrics }] }] });
    },
    "bcm-data-exports": this.dataExports.answer,
    cloudformation: (request) =>
      failure(request, 400, "ValidationError", `Stack with id ${request.input.StackName} does not exist`),
  };
}
