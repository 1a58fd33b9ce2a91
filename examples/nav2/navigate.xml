<root BTCPP_format="4">
  <BehaviorTree ID="Navigate">
    <RecoveryNode number_of_retries="2">
      <PipelineSequence>
        <RateController hz="1">
          <ComputePathToPose goal="{goal}" path="{path}" error_code_id="{planner_error}"/>
        </RateController>
        <FollowPath path="{path}" error_code_id="{controller_error}"/>
      </PipelineSequence>
      <Sequence>
        <Fallback>
          <WouldAPlannerRecoveryHelp error_code="{planner_error}"/>
          <WouldAControllerRecoveryHelp error_code="{controller_error}"/>
        </Fallback>
        <ClearEntireCostmap service_name="local_costmap/clear_entirely_local_costmap"/>
        <RoundRobin>
          <BackUp backup_dist="0.3" backup_speed="0.15"/>
          <Spin spin_dist="1.57"/>
          <Wait wait_duration="2"/>
        </RoundRobin>
      </Sequence>
    </RecoveryNode>
  </BehaviorTree>
</root>
