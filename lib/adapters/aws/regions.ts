/** Where AWS's billing services answer, for every region. */
export const BILLING_REGION = "us-east-1";
