/** JavaScript packages that hold an AWS client, and call it for the app. */
import type { CallRule, Library } from "../evaluate/library";
import { entry, UNKNOWN } from "../evaluate/values";
import { recordCall } from "./aws";
import { firstArgument } from "./javascript";

const sendMail: CallRule = (machine, { site }, { parent }) => {
  if (entry(parent?.invocation?.positional[0], "SES")) recordCall(machine, site, "ses", "SendEmail", UNKNOWN);
};

export const awsWrappers: Library = {
  packages: /^(aws-xray-sdk(-core)?|nodemailer|aws-sdk)$/,
  calls: [
    [/\.captureAWS(v3)?(Client)?$/, firstArgument],
    [/^nodemailer\.createTransport\(\)\.sendMail$/, sendMail],
    [/\.S3\.ManagedUpload$/, (machine, { positional, site }) => recordCall(machine, site, "s3", "Upload", entry(positional[0], "params"))],
  ],
};
