import { type Answer, type AwsRequest, json } from "./endpoint.js";

const seconds = (time: string) => Date.parse(time) / 1000;

export function reservedCapacity(start: string, end: string, more = {}) {
  const times = { StartTime: seconds(start), EndTime: seconds(end) };
  return { InstanceType: "ml.p5.48xlarge", TotalInstanceCount: 2, Status: "Active", ...times, ...more };
}

export function planExtension(start: string, end: string, Status = "Scheduled") {
  return { StartDate: seconds(start), EndDate: seconds(end), Status };
}

export function trainingPlan(
  name: string,
  blocks: object[],
  { account = "123456789012", Status = "Active", extensions = [] } = {},
) {
  const arn = `arn:aws:sagemaker:us-east-1:${account}`;
  const summary = {
    TrainingPlanArn: `${arn}:training-plan/${name}`,
    TrainingPlanName: name,
    Status,
    UpfrontFee: "1000.00",
    ReservedCapacitySummaries: blocks.map((block, index) => ({
      ReservedCapacityArn: `${arn}:reserved-capacity/${name}-${index}`,
      ...block,
    })),
  };
  return { summary, extensions };
}
export type TrainingPlan = ReturnType<typeof trainingPlan>;

/** SageMaker's two calls about training plans, at one item a page. */
export function fakeSageMaker(shownTo: (request: AwsRequest) => TrainingPlan[]): Answer {
  return (request) => {
    const { operation, input } = request;
    const plans = shownTo(request);
    const [list, items] =
      operation === "ListTrainingPlans"
        ? ["TrainingPlanSummaries", plans.map(({ summary }) => summary)]
        : [
            "TrainingPlanExtensions",
            plans.find(({ summary }) => summary.TrainingPlanArn === input.TrainingPlanArn).extensions,
          ];
    const index = Number(input.NextToken ?? 0);
    const NextToken = index + 1 < items.length ? String(index + 1) : undefined;
    return json({ [list]: items.slice(index, index + 1), NextToken });
  };
}
