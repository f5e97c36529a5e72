/** The API, and what running it in production needs: logs, throttling, an alarm, a domain and a network. */
import { call, getAtt, inline, NO_VALUE, ref, sub } from "./yaml";

const isSet = (parameter: string): unknown => call("Not", call("Equals", ref(parameter), ""));
const ACCESS_LOG = {
  requestId: "$context.requestId",
  time: "$context.requestTime",
  ip: "$context.identity.sourceIp",
  method: "$context.httpMethod",
  route: "$context.routeKey",
  status: "$context.status",
  latency: "$context.responseLatency",
  error: "$context.integrationErrorMessage",
};

export function operationsParameters(usesDatabase: boolean): Record<string, object> {
  const optional = (Description: string): object => ({ Type: "String", Default: "", Description });
  return {
    ThrottleRate: { Type: "Number", Default: 500, Description: "Requests a second, for each route." },
    ThrottleBurst: { Type: "Number", Default: 1000, Description: "Requests in a burst, for each route." },
    LogRetentionDays: { Type: "Number", Default: 30, AllowedValues: inline([1, 3, 7, 14, 30, 60, 90, 180, 365, 731]) },
    AlarmTopicArn: optional("An SNS topic to notify of alarms."),
    DomainName: optional("A custom domain for the API. It needs CertificateArn."),
    CertificateArn: optional("An ACM certificate for DomainName, in this Region."),
    ...(usesDatabase && {
      SubnetIds: optional("Private subnets that reach the database, separated by commas. Empty keeps the functions outside any VPC."),
      SecurityGroupIds: optional("The functions' security groups, separated by commas."),
    }),
  };
}

export function operationsConditions(usesDatabase: boolean): Record<string, unknown> {
  return {
    HasAlarmTopic: isSet("AlarmTopicArn"),
    HasDomain: call("And", isSet("DomainName"), isSet("CertificateArn")),
    ...(usesDatabase && { InVpc: call("And", isSet("SubnetIds"), isSet("SecurityGroupIds")) }),
  };
}

export function vpcConfig(): object {
  const list = (parameter: string): unknown => call("If", "InVpc", call("Split", ",", ref(parameter)), []);
  return { SubnetIds: list("SubnetIds"), SecurityGroupIds: list("SecurityGroupIds") };
}

export function alarm(description: string, namespace: string, metric: string, dimension: string, resource: unknown): object {
  return {
    Type: "AWS::CloudWatch::Alarm",
    Properties: {
      AlarmDescription: description,
      Namespace: namespace,
      MetricName: metric,
      Dimensions: [{ Name: dimension, Value: resource }],
      Statistic: "Sum",
      Period: 300,
      EvaluationPeriods: 1,
      Threshold: 1,
      ComparisonOperator: "GreaterThanOrEqualToThreshold",
      TreatMissingData: "notBreaching",
      AlarmActions: call("If", "HasAlarmTopic", [ref("AlarmTopicArn")], NO_VALUE()),
    },
  };
}

export function apiResources(Auth: object | undefined): Record<string, object> {
  const logs = (): object => ({
    Type: "AWS::Logs::LogGroup",
    DeletionPolicy: "RetainExceptOnCreate",
    UpdateReplacePolicy: "Retain",
    Properties: { RetentionInDays: ref("LogRetentionDays") },
  });
  return {
    Api: {
      Type: "AWS::Serverless::HttpApi",
      Properties: {
        Auth,
        AccessLogSettings: { DestinationArn: getAtt("AccessLogs.Arn"), Format: JSON.stringify(ACCESS_LOG) },
        DefaultRouteSettings: { ThrottlingRateLimit: ref("ThrottleRate"), ThrottlingBurstLimit: ref("ThrottleBurst") },
      },
    },
    AccessLogs: logs(),
    FunctionLogs: logs(),
    ServerErrorsAlarm: alarm("The API answered with a 5xx status.", "AWS/ApiGateway", "5xx", "ApiId", ref("Api")),
    Domain: {
      Type: "AWS::ApiGatewayV2::DomainName",
      Condition: "HasDomain",
      Properties: {
        DomainName: ref("DomainName"),
        DomainNameConfigurations: [{ CertificateArn: ref("CertificateArn"), EndpointType: "REGIONAL", SecurityPolicy: "TLS_1_2" }],
      },
    },
    DomainMapping: {
      Type: "AWS::ApiGatewayV2::ApiMapping",
      Condition: "HasDomain",
      Properties: { ApiId: ref("Api"), DomainName: ref("Domain"), Stage: ref("Api.Stage") },
    },
  };
}

export function outputs(): Record<string, object> {
  return {
    ApiUrl: { Value: sub("https://${Api}.execute-api.${AWS::Region}.${AWS::URLSuffix}") },
    DomainTarget: {
      Condition: "HasDomain",
      Description: "Point the custom domain's DNS record here.",
      Value: getAtt("Domain.RegionalDomainName"),
    },
  };
}
