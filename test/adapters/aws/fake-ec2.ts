import { type Answer, type AwsRequest, type Reply, xml } from "./endpoint.js";

export interface Reservations {
  /** As EC2's XML spells them, such as `capacityReservationId`. */
  readonly reservations?: object[];
  readonly extensions?: object[];
}

export function capacityBlock(id: string, start: string, end: string, more = {}) {
  return {
    capacityReservationId: id,
    ownerId: "123456789012",
    instanceType: "p5.48xlarge",
    totalInstanceCount: 2,
    state: "active",
    reservationType: "capacity-block",
    startDate: start,
    endDate: end,
    ...more,
  };
}

/** EC2's two calls about Capacity Blocks, at one item a page. moto has neither. */
export function fakeEc2(shownTo: (request: AwsRequest) => Reservations): Answer {
  return (request): Reply => {
    const { reservations = [], extensions = [] } = shownTo(request);
    const [set, items] =
      request.operation === "DescribeCapacityReservations"
        ? ["capacityReservationSet", reservations]
        : ["capacityBlockExtensionSet", extensions];
    const index = Number(request.input.NextToken ?? 0);
    const nextToken = index + 1 < items.length ? index + 1 : undefined;
    const page = { [set]: { item: items.slice(index, index + 1) }, nextToken };
    return { body: xml({ [`${request.operation}Response`]: page }) };
  };
}

/** Credentials whose access key is what `keyOf` makes of the role. */
export function fakeSts(keyOf: (roleArn: string) => string): Answer {
  return ({ operation, input }) => {
    if (operation === "GetCallerIdentity") {
      const GetCallerIdentityResult = { Arn: "arn:aws:sts::123456789012:assumed-role/Controller/laptop" };
      return { body: xml({ GetCallerIdentityResponse: { GetCallerIdentityResult } }) };
    }
    const Credentials = {
      AccessKeyId: keyOf(input.RoleArn),
      SecretAccessKey: "test",
      SessionToken: "test",
      Expiration: new Date(Date.now() + 3_600_000).toISOString(),
    };
    return { body: xml({ AssumeRoleResponse: { AssumeRoleResult: { Credentials } } }) };
  };
}
